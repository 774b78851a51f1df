# Writes gstat-*.csv: simple kriging by R's gstat, from every one of the first 100
# rows. Run it in this folder with `Rscript gstat.R`. The committed files are
# from gstat 2.1.0.

library(gstat)

# The same settings are in solver/solvertest/kriging_oracles.go.
nugget <- 0.04
scales <- c(east = 1500, north = 900)

scaled <- function(table) data.frame(u = table$east / scales[["east"]], v = table$north / scales[["north"]])
train <- head(read.csv("../train.csv"), 100)
rows <- cbind(scaled(train), y = train$y)
queries <- scaled(read.csv("../queries.csv"))

# gstat's Matérn has no factor of sqrt(2 * kappa) on the distance.
smoothness <- c(exponential = 0.5, matern32 = 1.5, matern52 = 2.5)
for (name in names(smoothness)) {
  kappa <- smoothness[[name]]
  model <- vgm(psill = 1, "Mat", range = 1 / sqrt(2 * kappa), nugget = nugget, kappa = kappa)
  kriged <- krige(y ~ 1, ~ u + v, rows, queries, model, beta = 0, debug.level = 0)
  # Its variance is that of a new observation, nugget included.
  results <- data.frame(prediction = kriged$var1.pred, variance = kriged$var1.var - nugget)
  write.csv(results, sprintf("gstat-%s.csv", name), row.names = FALSE, quote = FALSE)
}
