"""Forward selection by AIC in R, the baseline that the papers compare against."""
