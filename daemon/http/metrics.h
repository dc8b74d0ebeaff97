/* Counters, gauges and histograms in Prometheus's text format. */
#pragma once

#include "http/ledger.h"

/* Counts a job that has ended. */
void metrics_count(const struct job_record *record);

/* For free(); nullptr if memory is short. */
char *metrics_text(struct freqnorm_context *context, bool ready);
