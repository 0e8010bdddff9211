"""From a trait and its covariates to the null model: the source of scores, variances and null draws."""
