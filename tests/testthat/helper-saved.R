# What a result tells its user. A saved result must go on telling the same.
readings <- function(result) {
  new <- gut_example$counts[191:200, ]
  list(
    table = as.data.frame(tidy(result)),
    coef = if (inherits(result, "zipgm")) coef(result),
    predictions = if (inherits(result, "zipgm")) {
      predict(result, new, samples = gut_example$samples)
    } else if (inherits(result, "zipgm_kliep")) {
      predict(result, new)
    }
  )
}
