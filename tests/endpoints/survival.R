# Writes survival.json: small simulated studies, with what R's survival package makes of them.
# Run it in this folder: Rscript survival.R
library(survival)
set.seed(20)

study <- function(mice, arms, step, lost) {
  group <- rep(seq_len(arms) - 1, each = mice)
  time <- ceiling(rgamma(mice * arms, 6, 0.5) * (1 + group / 3) / step) * step
  event <- runif(mice * arms) > lost
  stratum <- rep(0:1, length.out = mice * arms)
  cause <- event * sample(1:2, mice * arms, replace = TRUE)
  curves <- lapply(split(data.frame(time, event), group), function(arm) {
    fit <- survfit(Surv(time, event) ~ 1, arm, conf.type = "log-log")
    c(unclass(fit)[c("time", "n.risk", "surv", "lower", "upper")],
      list(median = unname(summary(fit)$table[c("median", "0.95LCL", "0.95UCL")])))
  })
  list(
    time = time, event = event, group = group, stratum = stratum, cause = cause,
    curves = unname(curves),
    log_rank = survdiff(Surv(time, event) ~ group)$chisq,
    stratified = survdiff(Surv(time, event) ~ group + strata(stratum))$chisq,
    hazard = sapply(c(~ group, ~ group + strata(stratum)), function(terms) {
      fit <- coxph(update(Surv(time, event) ~ ., terms), subset = group < 2,
                   data.frame(time, event, group, stratum), eps = 1e-11)
      unname(c(coef(fit), sqrt(vcov(fit)), confint(fit)))
    }),
    incidence = survfit(Surv(time, factor(cause, 0:2)) ~ 1)$pstate[, 2:3]
  )
}

studies <- list(
  study(8, 2, 0.01, 0), study(4, 3, 3, 0), study(10, 4, 3, 0.3), study(6, 2, 1, 0.6),
  study(25, 3, 2, 0.15)
)
writeLines(jsonlite::toJSON(studies, digits = 12, na = "null", auto_unbox = TRUE), "survival.json")
