destination: docs/site

template:
  bootstrap: 5

articles:
- title: Guides
  navbar: ~
  contents: [zipgm, diversity, designs, importing, bioconductor, choosing, networks, knockoffs, methods]
- title: The papers, reproduced
  navbar: The papers, reproduced
  contents:
  - matches("^(thesis|slides)")

reference:
- title: Start here
  desc: Most analyses need only these.
  contents:
  - zipgm-package
  - zipgm_report
  - taxon_tests
  - global_test
  - test_diversity
  - test_associations
  - estimate_trajectories
  - cv_zipgm
  - assess_zipgm
  - zipgm_network
  - compare_networks
  - microbiome_data
  - gut_example
- title: Read, plot and export the results
  contents:
  - print.zipgm_tests
  - plot.zipgm_tests
  - print.zipgm_associations
  - plot.zipgm_associations
  - plot.zipgm_trajectories
  - selected_taxa
  - print.zipgm_diversity
  - plot.zipgm_diversity
  - predict.zipgm
  - print.zipgm
  - plot.zipgm
  - selected_taxa.zipgm
  - print.zipgm_assessment
  - plot.zipgm_assessment
  - print.zipgm_network
  - print.zipgm_comparison
  - plot.zipgm_edges
  - edge_table
  - node_table
  - as_igraph
  - ecosystem
- title: Short lists of taxa and edges
  desc: Knockoffs (among them those of Karmann and colleagues, 2019) and stability selection.
  contents:
  - starts_with("knockoff")
  - selection_stability
  - print.zipgm_stability
- title: The graphical models of Koplin (2023)
  desc: For those who study or extend the method.
  contents:
  - zipgm
  - coef.zipgm
  - vcov.zipgm
  - dimension_test
  - kliep
  - predict.zipgm_kliep
  - zipgm_model
  - simulate.zipgm_model
  - fisher_information
  - taxon_graph
  - selection_errors
