# Gompertz curves by lme4, with the rate of slowing profiled:
#   Rscript gompertz_answers.R ../../../shared/data > gompertz_answers.json
suppressMessages({library(lme4); library(jsonlite)})
set.seed(1)
tight <- lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-10), check.conv.singular = "ignore",
  check.conv.grad = "ignore", check.conv.hess = "ignore", check.scaleX = "ignore")
form <- y ~ 0 + group + group:g + (t | animal)

answer <- function(d) {
  d <- d[!is.na(d$volume), ]
  d$y <- log(d$volume + 1)
  d$group <- factor(d$group, unique(d$group))
  d$animal <- interaction(d$animal, d$group)
  span <- diff(range(d$day))
  d$t <- (d$day - min(d$day)) / span
  at <- function(k) transform(d, g = -expm1(-k * t) / k)
  profile <- function(k) deviance(lmer(form, at(k), REML = FALSE, control = tight))
  grid <- seq(-4.5, 7.5)  # the profile can have two valleys
  best <- grid[which.min(sapply(grid, profile))]
  k <- optimize(profile, c(max(best - 1, -5), best + 1), tol = 1e-7)$minimum
  d <- at(k)
  fit <- lmer(form, d, control = tight)
  arms <- nlevels(d$group)
  a <- fixef(fit)[1:arms]
  b <- fixef(fit)[-(1:arms)]
  # The errors are those of the same fit with the curve's derivative in the rate as one more column.
  Z <- getME(fit, "Z") %*% getME(fit, "Lambda")
  X <- cbind(getME(fit, "X"), b[as.integer(d$group)] * (d$t * exp(-k * d$t) - d$g) / k)
  C <- sigma(fit)^2 * solve(as.matrix(crossprod(X, solve(tcrossprod(Z) + Diagonal(nrow(d)), X))))
  end <- -expm1(-k) / k
  se <- sapply(1:arms, function(i) {
    row <- replace(numeric(ncol(X)), c(arms + i, ncol(X)), c(end, b[i] * (exp(-k) - end) / k))
    sqrt(row %*% C %*% row)
  })
  list(slowing = k / span, slowing_se = sqrt(C[ncol(X), ncol(X)]) / span, edot = unname(b) * end / span,
    edot_se = se / span, plateau = unname(expm1(a + b / k)), criterion = REMLcrit(fit) + 2 * arms * log(span))
}

simulated <- lapply(c(slowing = 0.06, speeding = -0.03), function(k) {
  d <- expand.grid(day = c(0, 4, 7, 11, 14, 21, 28), animal = 1:5, group = c("Vehicle", "Low", "High"))
  mouse <- as.integer(interaction(d$animal, d$group))
  rate <- (c(2.4, 1.2, -1)[d$group] + rnorm(15, 0, 0.3)[mouse]) / -expm1(-k * 28)
  d$volume <- round(exp(5 + rnorm(15, 0, 0.2)[mouse] + rate * -expm1(-k * d$day) + rnorm(105, 0, 0.1)), 1)
  d <- d[!(d$animal == 1 & d$day > 11), ]
  c(answer(d), list(study = as.list(d)))
})
files <- c("case1_vismodegib", "case2_palbociclib", "case3_gdc0084")
real <- sapply(files, function(name) answer(read.csv(file.path(commandArgs(TRUE), "growth", paste0(name, ".csv")))), simplify = FALSE)
cat(toJSON(c(simulated, real), digits = 9, auto_unbox = TRUE))
