# The CPU seconds that GPGame or DiceKriging takes for one task.
#
# Usage: Rscript gpgame_time.R FOLDER TASK [ARGUMENTS...]
# Reads points.csv, values.csv and new_points.csv in FOLDER, as the task needs. Writes answer.csv.
options(rgl.useNULL = TRUE, matrixStats.ties.method.missing = "ignore")
suppressMessages({ library(GPGame); library(DiceKriging) })

arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
set.seed(1)
input <- function(name) as.matrix(read.csv(paste0(name, ".csv"), header = FALSE, colClasses = "numeric"))
values <- input("values")
clock <- function() sum(proc.time()[1:2])
grid_indices <- function(counts) as.matrix(expand.grid(lapply(counts, seq_len)))

# The best of up to five batches, each long enough for R's clock. Slow work is timed once.
seconds_for <- function(work) {
  best <- Inf
  deadline <- clock() + 2
  for (batch in 1:5) {
    start <- clock()
    calls <- 0
    while (clock() - start < 0.1) { work(); calls <- calls + 1 }
    best <- min(best, (clock() - start) / calls)
    if (clock() > deadline) break
  }
  best
}

# Models as GPGame fits them.
fit <- function(column, points = input("points"), rows = seq_len(nrow(points))) {
  km(design = points[rows, ], response = values[rows, column], nugget = 1e-8, control = list(trace = FALSE),
     lower = rep(0.1, ncol(points)), upper = rep(1, ncol(points)))
}

tasks <- list(
  pareto = function() seconds_for(function() nonDom(values, return.idx = TRUE)),

  table = function(equilibrium, ...) {
    counts <- as.integer(c(...))
    indices <- if (length(counts) > 0) grid_indices(counts)
    seconds_for(function() {
      getEquilibrium(values, equilibrium, nobj = ncol(values), n.s = counts, expanded.indices = indices,
                     sorted = TRUE, return.design = TRUE)
    })
  },

  fit = function() {
    points <- input("points")
    seconds_for(function() km(design = points, response = values[, 1], nugget = 1e-8, control = list(trace = FALSE)))
  },

  predict = function() {
    model <- fit(1)
    new_points <- input("new_points")
    seconds_for(function() predict(model, new_points, type = "UK", checkNames = FALSE, light.return = TRUE))
  },

  paths = function(count) {
    model <- fit(1)
    new_points <- input("new_points")
    seconds_for(function() {
      simulate(model, as.integer(count), newdata = new_points, cond = TRUE, checkNames = FALSE, nugget.sim = 1e-6)
    })
  },

  # From one result to the choice of the next point: refit, filter, draw paths, sweep the candidates.
  step = function(equilibrium, candidates, paths, draws, ...) {
    points <- input("points")
    space <- input("new_points")
    last <- nrow(points)
    counts <- if (...length() > 0) as.integer(c(...)) else nrow(space)
    indices <- if (...length() > 0) grid_indices(counts) else matrix(seq_len(counts), counts, ncol(values))
    filters <- if (as.integer(candidates) < nrow(space)) {
      list(filter = c("none", "window"), ncandPoints = as.integer(candidates))
    }
    models <- lapply(seq_len(ncol(values)), fit, points = points, rows = -last)
    start <- clock()
    models <- lapply(seq_along(models), function(j) {
      update(models[[j]], newX = points[last, , drop = FALSE], newy = values[last, j], cov.reestim = TRUE,
             kmcontrol = list(control = list(trace = FALSE)))
    })
    # The clock stops when GPGame asks for its evaluation.
    callCC(function(finish) {
      solve_game(function(x) finish(clock() - start), equilibrium = equilibrium, model = models, n.ite = 1,
                 d = ncol(points), nobj = ncol(values), x.to.obj = if (length(counts) > 1) seq_along(counts),
                 integcontrol = list(integ.pts = space, expanded.indices = indices, n.s = counts, renew = FALSE),
                 simucontrol = list(n.sim = as.integer(paths), n.ynew = as.integer(draws)),
                 filtercontrol = filters, returncontrol = list(force.exploit.last = FALSE), trace = 0, seed = 1)
      stop("GPGame chose no point")
    })
  })

writeLines(format(do.call(tasks[[arguments[2]]], as.list(arguments[-(1:2)]))), "answer.csv")
