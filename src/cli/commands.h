/* Every command, in the order of the help text. */
#pragma once

#include "cli/cli.h"

extern const CsCommand cs_estimate_command;
extern const CsCommand cs_inspect_command;
extern const CsCommand cs_simulate_command;
extern const CsCommand cs_sweep_command;
extern const CsCommand cs_plan_command;
extern const CsCommand cs_calibrate_run_command;
extern const CsCommand cs_calibrate_fit_command;
extern const CsCommand cs_calibrate_show_command;
extern const CsCommand cs_runs_command;
extern const CsCommand cs_show_command;
extern const CsCommand cs_repeat_command;
extern const CsCommand cs_compare_command;
extern const CsCommand cs_query_command;
extern const CsCommand cs_merge_command;
extern const CsCommand cs_delete_command;
extern const CsCommand cs_plot_timeline_command;
extern const CsCommand cs_plot_memory_command;
extern const CsCommand cs_plot_bandwidth_command;
extern const CsCommand cs_plot_sweep_command;
extern const CsCommand cs_plot_breakdown_command;
extern const CsCommand cs_plot_fit_command;
extern const CsCommand cs_export_perfetto_command;
extern const CsCommand cs_export_schedule_command;
extern const CsCommand cs_export_tuner_command;
extern const CsCommand cs_topology_list_command;
extern const CsCommand cs_topology_show_command;
extern const CsCommand cs_topology_import_command;
extern const CsCommand cs_workload_list_command;

// clang-format off
static const CsCommand *const cs_commands[] = {
    &cs_estimate_command,
    &cs_inspect_command,
    &cs_simulate_command,
    &cs_sweep_command,
    &cs_plan_command,
    &cs_calibrate_run_command,
    &cs_calibrate_fit_command,
    &cs_calibrate_show_command,
    &cs_runs_command,
    &cs_show_command,
    &cs_repeat_command,
    &cs_compare_command,
    &cs_query_command,
    &cs_merge_command,
    &cs_delete_command,
    &cs_plot_timeline_command,
    &cs_plot_memory_command,
    &cs_plot_bandwidth_command,
    &cs_plot_sweep_command,
    &cs_plot_breakdown_command,
    &cs_plot_fit_command,
    &cs_export_perfetto_command,
    &cs_export_schedule_command,
    &cs_export_tuner_command,
    &cs_topology_list_command,
    &cs_topology_show_command,
    &cs_topology_import_command,
    &cs_workload_list_command,
};
// clang-format on
