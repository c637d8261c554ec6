// Each routine works on many grid points, whose matrices follow one another in one array.
#include "predict/predict.h"
#include "base/blas.h"
#include "ffi/routines.h"

typedef struct {
  Classes classes;
  size_t common_length, point_length;
  const double *common, *by_point; // the columns that all points use, and those of each
  double *out;
} ClassParams;

static Classes unpack_classes(SEXP args) {
  const size_t n = ffi_get_length(args, "label");
  return (Classes){
      .n = n, .n_classes = ffi_get_size(args, "n_classes"), .label = ffi_get_labels(args, n)};
}

static ClassParams unpack_class_params(SEXP args, size_t points) {
  return (ClassParams){unpack_classes(args),
                       ffi_get_length(args, "common"),
                       ffi_get_length(args, "by_point") / points,
                       ffi_get_doubles(args, "common", FFI_ANY_LENGTH),
                       ffi_get_doubles(args, "by_point", FFI_ANY_LENGTH),
                       NULL};
}

static void run_multinomial_task(Task *task, size_t point, void *data) {
  const ClassParams *params = data;
  const size_t common = params->common_length, length = params->point_length;
  double *features = TASK_NEW(task, double, common + length);
  for (size_t k = 0; k < common + length; k++)
    features[k] = k < common ? params->common[k] : params->by_point[point * length + k - common];
  Classes classes = params->classes;
  classes.features = features;
  fit_multinomial(task, &classes,
                  params->out + point * classes.n_features * (classes.n_classes - 1));
}

SEXP ffi_fit_multinomial(SEXP args, SEXP control) {
  const size_t points = ffi_get_size(args, "points");
  ClassParams params = unpack_class_params(args, points);
  params.classes.n_features = (params.common_length + params.point_length) / params.classes.n;
  SEXP out = PROTECT(Rf_alloc3DArray(REALSXP, (int)params.classes.n_features,
                                     (int)params.classes.n_classes - 1, (int)points));
  params.out = REAL(out);
  ffi_run(control, points, run_multinomial_task, NULL, &params);
  UNPROTECT(1);
  return out;
}

static void run_calibration_task(Task *task, size_t point, void *data) {
  const ClassParams *params = data;
  fit_calibration(task, &params->classes, params->common,
                  params->by_point + point * params->point_length,
                  params->out + point * params->classes.n_classes);
}

SEXP ffi_fit_calibration(SEXP args, SEXP control) {
  const size_t points = ffi_get_size(args, "points");
  ClassParams params = unpack_class_params(args, points);
  SEXP out = PROTECT(Rf_allocMatrix(REALSXP, (int)params.classes.n_classes, (int)points));
  params.out = REAL(out);
  ffi_run(control, points, run_calibration_task, NULL, &params);
  UNPROTECT(1);
  return out;
}

// Each point's coefficients, times the columns that all points use and then those of that point.
SEXP ffi_compute_links(SEXP args, SEXP control) {
  (void)control;
  const size_t n = ffi_get_size(args, "n"), points = ffi_get_size(args, "points");
  const size_t n_common = ffi_get_size(args, "n_common"), width = ffi_get_size(args, "width");
  const size_t n_links = ffi_get_size(args, "n_links"), size = n_common + width;
  const double *common = ffi_get_doubles(args, "common", n * n_common);
  const double *by_point = ffi_get_doubles(args, "by_point", n * width * points);
  const double *coef = ffi_get_doubles(args, "coef", size * n_links * points);
  SEXP links = PROTECT(Rf_alloc3DArray(REALSXP, (int)n, (int)n_links, (int)points));
  if (n > 0)
    gemm("NN", n, n_links * points, n_common, 1, common, n, coef, size, 0, REAL(links));
  for (size_t point = 0; n * width > 0 && point < points; point++)
    gemm("NN", n, n_links, width, 1, by_point + point * n * width, n,
         coef + point * size * n_links + n_common, size, 1, REAL(links) + point * n * n_links);
  UNPROTECT(1);
  return links;
}

typedef struct {
  OutcomeKernel kernel;
  size_t n;
  const double *scores;
  double *out;
} KernelParams;

static void run_kernel_task(Task *task, size_t point, void *data) {
  const KernelParams *params = data;
  OutcomeKernel kernel = params->kernel;
  kernel.basis += point * kernel.n_nodes * kernel.n_basis;
  kernel.log_weight += point * kernel.n_nodes;
  compute_kernel_means(task, &kernel, params->n,
                       params->scores + point * params->n * kernel.n_basis,
                       params->out + point * params->n);
}

SEXP ffi_compute_kernel_means(SEXP args, SEXP control) {
  const size_t n = ffi_get_size(args, "n"), points = ffi_get_size(args, "points"),
               r = ffi_get_size(args, "n_basis");
  const size_t nodes = ffi_get_length(args, "outcome");
  KernelParams params = {.kernel = {nodes, r, ffi_get_doubles(args, "outcome", nodes),
                                    ffi_get_doubles(args, "basis", nodes * r * points),
                                    ffi_get_doubles(args, "log_weight", nodes * points)},
                         .n = n,
                         .scores = ffi_get_doubles(args, "scores", n * r * points)};
  SEXP out = PROTECT(Rf_alloc3DArray(REALSXP, (int)n, 1, (int)points));
  params.out = REAL(out);
  ffi_run(control, points, run_kernel_task, NULL, &params);
  UNPROTECT(1);
  return out;
}
