# Writes ordinary.csv: ordinary kriging by R's gstat, with the rows and settings of
# gstat.R and a column for each correlation. The committed file is from gstat 2.1.0.

scaled <- function(table) data.frame(u = table$east / 1500, v = table$north / 900)
train <- head(read.csv("../train.csv"), 100)
rows <- cbind(scaled(train), y = train$y)
queries <- scaled(read.csv("../queries.csv"))

predictions <- lapply(c(exponential = 0.5, matern32 = 1.5, matern52 = 2.5), function(kappa) {
  model <- gstat::vgm(psill = 1, "Mat", range = 1 / sqrt(2 * kappa), nugget = 0.04, kappa = kappa)
  gstat::krige(y ~ 1, ~ u + v, rows, queries, model, debug.level = 0)$var1.pred
})
write.csv(data.frame(predictions), "ordinary.csv", row.names = FALSE, quote = FALSE)
