# Draws the picture of the README's example. Run from the repository's root.
library(zipgm)
set.seed(1)
gut <- microbiome_data(gut_example$counts, gut_example$samples, gut_example$taxonomy)
tests <- taxon_tests(gut, "diagnosis", covariates = ~ age + site, groups = "subject")
network <- zipgm_network(gut, covariates = ~ diagnosis + age, groups = "subject")

grDevices::png("man/figures/README-example.png", 8.5, 4, units = "in", res = 150)
grid::pushViewport(grid::viewport(layout = grid::grid.layout(1, 2, c(3.7, 4.8))))
print(plot(tests), vp = grid::viewport(layout.pos.col = 1))
print(plot(network, tests = tests), vp = grid::viewport(layout.pos.col = 2))
invisible(grDevices::dev.off())
