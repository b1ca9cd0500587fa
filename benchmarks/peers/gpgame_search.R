# One search by GPGame on a finite design whose true values are known.
#
# Usage: Rscript gpgame_search.R FOLDER EQUILIBRIUM INITIAL EVALUATIONS NOISE SEED [STRATEGIES...]
# Reads points.csv and values.csv in FOLDER. Writes answer.csv: for each number of evaluations, the
# row (from 0) that solves the table of GP means, or -1. NOISE is a fraction of each column's deviation.
options(rgl.useNULL = TRUE, matrixStats.ties.method.missing = "ignore")
suppressMessages({ library(GPGame); library(DiceKriging) })

arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
equilibrium <- arguments[2]
initial <- as.integer(arguments[3])
evaluations <- as.integer(arguments[4])
noise <- as.numeric(arguments[5])
seed <- as.integer(arguments[6])
strategies <- as.integer(arguments[-(1:6)])

points <- as.matrix(read.csv("points.csv", header = FALSE))
values <- as.matrix(read.csv("values.csv", header = FALSE))
deviations <- noise * apply(values, 2, sd)
distances <- function(x) colSums((t(points) - as.numeric(x))^2)
observe <- function(x) values[which.min(distances(x)), ] + rnorm(ncol(values), sd = deviations)

# GPGame starts from a Latin hypercube. Only the design's rows have values, so it moves to the nearest.
set.seed(seed)
hypercube <- DiceDesign::lhsDesign(initial, ncol(points), seed = seed)$design
rows <- integer()
for (k in seq_len(initial)) rows <- c(rows, setdiff(order(distances(hypercube[k, ])), rows)[1])
responses <- t(apply(points[rows, ], 1, observe))
models <- lapply(seq_len(ncol(values)), function(j) {
  km(design = points[rows, ], response = responses[, j], control = list(trace = FALSE),
     lower = rep(0.1, ncol(points)), upper = rep(1, ncol(points)),
     nugget = if (noise == 0) 1e-8, noise.var = if (noise > 0) rep(deviations[j]^2, initial))
})

counts <- if (length(strategies) > 0) strategies else nrow(points)
indices <- if (length(strategies) > 0) {
  as.matrix(expand.grid(lapply(strategies, seq_len)))
} else {
  matrix(seq_len(nrow(points)), nrow(points), ncol(values))
}
# Small designs are swept whole. Larger ones would take hours, so GPGame's own filters thin them.
filters <- if (nrow(points) > 500) list(filter = "window", nsimPoints = 250, ncandPoints = 80)

run <- solve_game(
  observe, equilibrium = equilibrium, crit = "sur", model = models, n.ite = evaluations - initial,
  d = ncol(points), nobj = ncol(values), x.to.obj = if (length(strategies) > 0) seq_along(strategies),
  noise.var = if (noise > 0) function(x) deviations^2,
  integcontrol = list(integ.pts = points, expanded.indices = indices, n.s = counts, renew = FALSE),
  filtercontrol = filters, returncontrol = list(track.Eq = "mean"),
  freq.exploit = if (equilibrium == "NE") 1000 else 5, trace = 0, seed = seed)

answers <- vapply(run$predEq, function(found) {
  if (is.list(found) && length(found$NE) > 0 && !is.na(found$NE[1])) found$NE[1] - 1 else -1
}, numeric(1))
if (length(answers) == 0) stop("GPGame gave no answer")
# If GPGame gives up early, its last answer stands.
writeLines(format(answers[pmin(seq_len(evaluations - initial + 1), length(answers))]), "answer.csv")
