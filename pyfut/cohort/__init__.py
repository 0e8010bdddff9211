"""From a study and the options to what every search starts from."""
