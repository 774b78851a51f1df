# Usage: Rscript gstat.R FOLDER NEIGHBORS SCALE NUGGET_SHARE MEAN CORES
# Simple kriging about the mean, with an exponential correlation. FOLDER is as for
# peers.R, but "answers" starts with two times: the index's, then the queries'.

arguments <- commandArgs(trailingOnly = TRUE)
folder <- arguments[1]
share <- as.double(arguments[4])
cores <- as.integer(arguments[6])

read_frame <- function(name, columns) {
  path <- file.path(folder, name)
  values <- readBin(path, "double", file.size(path) / 8)
  as.data.frame(matrix(values, ncol = length(columns), byrow = TRUE, dimnames = list(NULL, columns)))
}
data <- read_frame("data", c("a", "b", "y"))
queries <- read_frame("queries", c("a", "b"))
sp::coordinates(data) <- ~ a + b
sp::coordinates(queries) <- ~ a + b
model <- gstat::vgm(psill = 1 - share, "Exp", range = as.double(arguments[3]), nugget = share)

krige <- function(rows) {
  gstat::krige(y ~ 1, data, queries[rows, ], model, beta = as.double(arguments[5]), nmax = as.integer(arguments[2]),
    debug.level = 0)$var1.pred
}
in_parallel <- function(shares) {
  seconds <- system.time(values <- parallel::mclapply(shares, krige, mc.cores = cores))[["elapsed"]]
  list(seconds = seconds, values = as.double(unlist(values)))
}

# Every call builds its own index, so a call with two queries times that.
index <- in_parallel(rep(list(1:2), cores))
whole <- in_parallel(parallel::splitIndices(length(queries), cores))
writeBin(c(index$seconds, max(whole$seconds - index$seconds, 0), whole$values), file.path(folder, "answers"))
