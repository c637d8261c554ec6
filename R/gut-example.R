#' A simulated gut microbiome study
#'
#' Two samples from each of 100 subjects, with 60 genera and uneven sequencing depth. Everything is
#' simulated: the names are real genera, but the effects are not real.
#'
#' The diagnosis lowers the abundance of *Faecalibacterium* and *Roseburia* and raises that of
#' *Escherichia*; makes *Fusobacterium* present more often and *Akkermansia* less often; and raises
#' both the presence and the abundance of *Veillonella*. Diet acts on *Prevotella* and *Bilophila*,
#' inflammation on *Streptococcus* and *Escherichia*, age on *Bifidobacterium* and site on
#' *Blautia*. Twelve chains of three genera depend on each other, in presence and in abundance.
#'
#' @format A list:
#' * `counts`: an integer matrix of reads, 200 samples by 60 genera.
#' * `samples`: a data frame with the outcomes `diagnosis` (two classes), `diet` (three) and
#'   `inflammation` (continuous), the covariates `age` and `site`, and `subject`.
#' * `taxonomy`: a data frame of ranks from `Kingdom` to `Genus`.
#' * `truth`: the `taxa` that the diagnosis acts on, and the 24 `edges` with their signs.
#' @source `data-raw/gut_example.R` in the package's repository.
#' @examples
#' gut_example$counts[1:4, 1:5]
#' table(gut_example$samples$diagnosis)
"gut_example"
