library(testthat)
library(zipgm)

test_check("zipgm")
