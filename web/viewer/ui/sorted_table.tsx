import { useMemo } from "preact/hooks";
import { useSession } from "./session.ts";
import { type Column, sortRows, Table, type TableProps } from "./table.tsx";

interface Props<Row> extends Omit<TableProps<Row>, "current"> {
  isCurrent(row: Row): boolean;
  /** The column by whose falling value the rows come sorted, if any. */
  sortedBy?: string;
}

/** A table that sorts by the column whose heading is clicked. The order is part of the view, under the table's label. */
export function SortedTable<Row>({ isCurrent, sortedBy, ...table }: Props<Row>) {
  const { view, update } = useSession();
  const chosen = view.sorts[table.label];
  const rows = useMemo(() => sortRows(table.rows, table.columns, chosen), [table.rows, chosen]);
  const sort = chosen ?? (sortedBy ? { title: sortedBy, falling: true } : undefined);
  const onSort = ({ title, kind }: Column<Row>) => {
    const falling = title === sort?.title ? !sort.falling : kind === "number" || kind === "meter";
    update({ sorts: { ...view.sorts, [table.label]: { title, falling } } });
  };
  return <Table {...table} rows={rows} current={rows.findIndex(isCurrent)} sort={sort} onSort={onSort} />;
}
