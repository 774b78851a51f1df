# Usage: Rscript trialpeers.R gstat|mgcv FOLDER
# FOLDER has rows.csv, with the columns z, held, the place's x and y, covariates c* and indicators i*.
# The held rows' predictions go to answers.csv: a column for each variant that could be fitted.

arguments <- commandArgs(trailingOnly = TRUE)
rows <- read.csv(file.path(arguments[2], "rows.csv"))
train <- rows[rows$held == 0, ]
test <- rows[rows$held == 1, ]
covariates <- grep("^c", names(rows), value = TRUE)
indicators <- grep("^i", names(rows), value = TRUE)
set.seed(1)

# A linear trend, and ordinary kriging of its residuals with each of five variograms.
with_gstat <- function() {
  trend <- lm(reformulate(c("1", covariates, indicators), "z"), train)
  train$residual <- residuals(trend)
  places <- aggregate(residual ~ x + y, train, mean) # rows at one place would make the system singular
  sp::coordinates(places) <- ~ x + y
  queries <- sp::SpatialPoints(test[c("x", "y")])
  sampled <- places[sample(length(places), min(length(places), 5000)), ]
  diagonal <- sqrt(sum(apply(sp::bbox(places), 1, diff)^2))
  large <- length(places) > 1000
  empirical <- gstat::variogram(residual ~ 1, sampled, cutoff = diagonal / (if (large) 10 else 3))
  shapes <- list(Sph = 0.5, Exp = 0.5, Gau = 0.5, Mat = 1, Mat = 1.5)
  kriged <- Map(function(shape, kappa) {
    start <- gstat::vgm(max(empirical$gamma), shape, max(empirical$dist) / 3, min(empirical$gamma) / 2, kappa = kappa)
    tryCatch(
      gstat::krige(residual ~ 1, places, queries, gstat::fit.variogram(empirical, start),
        nmax = if (large) 30 else Inf, debug.level = 0)$var1.pred,
      error = function(e) NULL)
  }, names(shapes), shapes)
  do.call(cbind, kriged) + predict(trend, test)
}

# A thin plate for the place, and a smooth for each covariate that has enough values.
with_mgcv <- function() {
  levels <- vapply(train[covariates], function(values) length(unique(values)), 0)
  smooths <- ifelse(levels > 3, sprintf("s(%s, k = %d)", covariates, pmin(levels, 10)), covariates)
  knots <- min(300, nrow(unique(train[c("x", "y")])) %/% 2)
  formula <- reformulate(c(sprintf("s(x, y, k = %d)", knots), smooths, indicators), "z")
  predict(mgcv::bam(formula, data = train), test)
}

answers <- suppressWarnings(if (arguments[1] == "gstat") with_gstat() else with_mgcv())
write.table(answers, file.path(arguments[2], "answers.csv"), sep = ",", row.names = FALSE, col.names = FALSE)
