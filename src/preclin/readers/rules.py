"""The reader's guesses, in the order in which they are made. A new layout is one more rule.

A table rule changes a `RawTable`, and a record rule the `Draft`. Earlier guesses have lists of
their own: `FORMAT_RULES` and `cells.TIME_RULES` in `formats`; and `blocks.HEADER_ROW_RULES`,
`shapes.WIDE_RULES` and `names.HEADER_RULES` in `layout`.
"""

from collections.abc import Callable, Iterator
from typing import TypeVar

from preclin.readers.columns import (
    dates,
    exclusions,
    factors,
    joining,
    labels,
    measures,
    roles,
    selection,
    sources,
    values,
)
from preclin.readers.columns.draft import Draft
from preclin.readers.columns.table import RawTable, ReadRequest, raw_tables
from preclin.readers.formats.sheet import Sheet
from preclin.readers.tumours import curves, diagnostics, fates, habits, identity, measurements

Work = TypeVar("Work", RawTable, Draft)


def for_tumours(*rules: Callable[[Work], None]) -> Callable[[Work], None]:
    def apply(work: Work) -> None:
        for rule in rules if work.vocabulary.follows_tumours else ():
            rule(work)

    return apply


def unless_running(rule: Callable[[Draft], None]) -> Callable[[Draft], None]:
    """A mouse that the analysis is to leave out must still be looked after."""
    return lambda draft: None if draft.vocabulary.running else rule(draft)


TABLE_RULES: tuple[Callable[[RawTable], None], ...] = (
    for_tumours(measurements.left_and_right_columns, measurements.numbered_columns),
    roles.roles_by_header,
    roles.drop_titles_and_means,
    labels.titles_as_days,
    for_tumours(identity.tumor_column, identity.model_column, identity.experiment_column),
    measures.columns_that_name_measures,
    labels.arms_by_their_control,
    labels.subjects_by_their_curves,
    labels.labels_by_place,
    labels.arms_in_unheaded_names,
    labels.complete_labels,
    for_tumours(
        identity.one_mouse_for_each_model_and_arm,
        identity.doses_part_arms,
        identity.dose_column,
        identity.tags_used_again,
        fates.ticks_as_fates,
    ),
    measures.doses_are_not_days,
    measures.days_rise,
    measures.melt,
    measures.name_bare_values,
    for_tumours(
        measurements.h_beside_l_and_w,
        measurements.calipers_in_one_cell,
        measurements.other_records,
        measurements.sizes_in_millimetres,
        measurements.weights_are_not_tumours,
    ),
)
RECORD_RULES: tuple[Callable[[Draft], None], ...] = (
    for_tumours(identity.flanks_in_tags),
    sources.names_as_roles,
    values.parse_cells,
    exclusions.error_cells,
    exclusions.hidden_cells,
    dates.dates_as_days,
    joining.join_readings,
    joining.join_facts,
    factors.columns_made_of_others,
    factors.factors_by_their_names,
    factors.subgroups_of_models,
    unless_running(exclusions.unticked_rows),
    for_tumours(identity.rows_outside_the_arms),
    joining.check_labels,
    for_tumours(curves.join_weights_and_fates, identity.tags_of_experiments),
    dates.each_animal_from_its_own_start,
    dates.times_that_may_be_hours,
    unless_running(exclusions.struck_and_starred),
    selection.select_rows,
    for_tumours(curves.average_repeats),
    factors.ask_about_factors,
    for_tumours(
        curves.merge_visits,
        curves.volumes_from_calipers,
        habits.zeros_after_death,
        habits.last_values_carried_forward,
        habits.change_of_unit,
        fates.settle_fates,
        curves.weights_as_value,
        diagnostics.times_that_number_visits,
        diagnostics.warn_of_slips,
    ),
)


def find_tables(sheet: Sheet, request: ReadRequest) -> Iterator[RawTable]:
    for table in raw_tables(sheet, request):
        for rule in TABLE_RULES:
            rule(table)
            if table.shape.empty:
                break
        else:
            yield table
