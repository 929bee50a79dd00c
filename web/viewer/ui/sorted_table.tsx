import { useMemo, useState } from "preact/hooks";
import { type Column, type Sort, Table, type TableProps } from "./table.tsx";

interface Props<Row> extends Omit<TableProps<Row>, "current"> {
  isCurrent(row: Row): boolean;
  /** The column by whose falling value the rows come sorted, if any. */
  sortedBy?: string;
}

function sortRows<Row>(rows: Row[], column: Column<Row>, falling: boolean): Row[] {
  const values = rows.map(column.value);
  const sign = falling ? -1 : 1;
  const order = [...rows.keys()].sort((a, b) => sign * (Number(values[a] > values[b]) - Number(values[a] < values[b])));
  return order.map((at) => rows[at]);
}

/** A table that sorts by the column whose heading is clicked. */
export function SortedTable<Row>({ isCurrent, sortedBy, ...table }: Props<Row>) {
  const [chosen, setChosen] = useState<Sort>();
  const rows = useMemo(() => {
    const column = table.columns.find(({ title }) => title === chosen?.title);
    return column && chosen ? sortRows(table.rows, column, chosen.falling) : table.rows;
  }, [table.rows, chosen]);
  const sort = chosen ?? (sortedBy ? { title: sortedBy, falling: true } : undefined);
  const onSort = ({ title, kind }: Column<Row>) =>
    setChosen({ title, falling: title === sort?.title ? !sort.falling : kind === "number" || kind === "meter" });
  return <Table {...table} rows={rows} current={rows.findIndex(isCurrent)} sort={sort} onSort={onSort} />;
}
