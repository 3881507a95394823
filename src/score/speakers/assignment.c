/* Rows are placed one at a time, each by the cheapest path that moves earlier rows aside. Prices on
 * rows and columns keep the costs from being negative, so that path is found as by Dijkstra. */
#include "score/speakers/assignment.h"

#include <math.h>
#include <stdlib.h>

#include "base/buffer.h"

typedef struct {
    size_t row;      /* that holds it */
    size_t previous; /* the column before it on the cheapest path */
    double price, distance;
    bool is_reached;
} AssignedColumn;

typedef struct {
    GainTable table;
    size_t size; /* of the square that the table is padded to */
    AssignedColumn *columns;
    double *row_prices;
} Assignment;

static double reduced_cost(const Assignment *work, size_t row, size_t column)
{
    GainTable table = work->table;
    bool is_padding = row >= table.rows || column >= table.columns;
    double gain = is_padding ? 0 : table.gains[row * table.columns + column];
    return -gain - work->row_prices[row] - work->columns[column].price;
}

/* Returns the nearest column that is not yet reached. */
static size_t extend_paths(Assignment *work, size_t from)
{
    AssignedColumn *columns = work->columns;
    size_t nearest = UNASSIGNED;
    columns[from].is_reached = true;
    for (size_t j = 0; j < work->size; j++) {
        if (columns[j].is_reached) continue;
        double distance = columns[from].distance + reduced_cost(work, columns[from].row, j);
        if (distance < columns[j].distance) {
            columns[j].distance = distance;
            columns[j].previous = from;
        }
        if (nearest == UNASSIGNED || columns[j].distance < columns[nearest].distance) nearest = j;
    }
    return nearest;
}

/* The path starts from a spare column, after the last, which holds the new row. */
static void place_row(Assignment *work, size_t row)
{
    AssignedColumn *columns = work->columns;
    size_t end = work->size;
    for (size_t j = 0; j < work->size; j++) {
        columns[j].distance = INFINITY;
        columns[j].is_reached = false;
    }
    columns[end] = (AssignedColumn){.row = row};
    while (end != UNASSIGNED && columns[end].row != UNASSIGNED) end = extend_paths(work, end);
    if (end == UNASSIGNED) return;
    for (size_t j = 0; j <= work->size; j++) {
        if (!columns[j].is_reached) continue;
        double slack = columns[end].distance - columns[j].distance;
        work->row_prices[columns[j].row] += slack;
        columns[j].price -= slack;
    }
    for (; end != work->size; end = columns[end].previous)
        columns[end].row = columns[columns[end].previous].row;
}

size_t *assignment_solve(GainTable table, Error *error)
{
    size_t size = table.rows > table.columns ? table.rows : table.columns;
    Assignment work = {table, size, allocate(size + 1, sizeof *work.columns, error),
                       allocate(size, sizeof *work.row_prices, error)};
    size_t *chosen =
        work.columns && work.row_prices ? allocate(table.rows, sizeof *chosen, error) : NULL;
    if (chosen) {
        for (size_t j = 0; j < size; j++) work.columns[j].row = UNASSIGNED;
        for (size_t i = 0; i < size; i++) place_row(&work, i);
        for (size_t j = 0; j < size; j++) {
            size_t row = work.columns[j].row;
            if (row < table.rows) chosen[row] = j < table.columns ? j : UNASSIGNED;
        }
    }
    free(work.columns);
    free(work.row_prices);
    return chosen;
}
