# Rscript panel_answers.R > panel_answers.json
library(survival)
set.seed(1)
y <- round(rt(24, 2), 4)
marker <- list(
  measured = round(y / 2 + rnorm(24), 4),
  common = as.numeric(y + rnorm(24) > 0),
  pair = as.numeric(rank(y) <= 2),
  triple = as.numeric(rank(y) %in% c(1, 2, 4))
)
p <- sapply(marker, function(x) {
  if (all(x %in% 0:1)) wilcox.test(y[x == 1], y[x == 0], exact = TRUE)$p.value
  else cor.test(x, y, method = "kendall", exact = TRUE)$p.value
})
kind <- factor(rep(1:3, 8))
lines <- sapply(marker, function(x) coef(summary(lm(y ~ x + kind)))["x", 1:2])
frailty <- rep(rexp(30), 2)
d <- data.frame(model = rep(1:30, 2), drug = rep(0:1, each = 30))
d$doubling <- round(3 + 15 * frailty * rexp(60) * (1 + d$drug), 3)
d$time <- pmin(d$doubling, 28)
cox <- coxph(Surv(time, doubling < 28) ~ drug + strata(model), d)
medians <- summary(survfit(Surv(time, doubling < 28) ~ drug, d))$table[, "median"]
first <- sign(d$time[1:30] - d$time[31:60])
exact <- binom.test(sum(first > 0), sum(first != 0))
numbers <- function(x) paste0("[", paste(format(x, digits = 12, trim = TRUE), collapse = ", "), "]")
answers <- c(
  list(y = y, p = p, slope = lines[1, ], se = lines[2, ]), marker,
  list(doubling = d$doubling, medians = medians, sign_p = exact$p.value,
       hazard = c(exp(coef(cox)), exact$conf.int / (1 - exact$conf.int)))
)
cat("{\n", paste0('"', names(answers), '": ', sapply(answers, numbers), collapse = ",\n"), "\n}\n", sep = "")
