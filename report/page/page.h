/* The page: one HTML file that holds its style, its scripts and its data, and works offline. */
#ifndef PROF_PAGE_H
#define PROF_PAGE_H

#include "model/report.h"

report_writer page_write;

#endif
