// The page loads the DataTables of the R package DT, which defines this global.
declare const DataTable: typeof import("datatables.net").default;
