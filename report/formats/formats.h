/* The writers of the formats that other programs read. cli/format_table.c gives them their names. */
#ifndef PROF_FORMATS_H
#define PROF_FORMATS_H

#include "model/report.h"

report_writer folded_write, hp_write, stats_json_write;
report_writer ghc_write, json_write, pprof_write, speedscope_write, firefox_write, callgrind_write, massif_write;

#endif
