/* One function for each file of tests, which adds them to a suite. */
#pragma once

#include <check.h>

void units_tests(Suite *suite);
void fit_tests(Suite *suite);
void import_tests(Suite *suite);
void topology_tests(Suite *suite);
void fitted_tests(Suite *suite);
void inductor_tests(Suite *suite);
void nccl_tests(Suite *suite);
void engine_tests(Suite *suite);
void schedule_tests(Suite *suite);
