"""The transactions contract in Pandera, as its users write it: validate lazily, then split with an error log.

Usage: pandera_gate.py polars|pandas parquet|csv INPUT OUT_DIR
"""

import sys

backend, file_format, source, out = sys.argv[1:]
CURRENCIES = ["BRL", "USD", "EUR"]
CUSTOMER = r"^[A-Z]{3}-\d{5}$"


def schema_for(pa, zscore, timestamp):
    return pa.DataFrameSchema(
        {
            "transaction_id": pa.Column(int, unique=True),
            "customer_id": pa.Column(str, pa.Check.str_matches(CUSTOMER)),
            "amount": pa.Column(float, [pa.Check.gt(0), pa.Check(zscore, name="check_anomalia_zscore")]),
            "currency": pa.Column(str, pa.Check.isin(CURRENCIES)),
            "created_at": pa.Column(timestamp),
        },
        strict=True,
        coerce=True,
    )


def failures_of(schema, frame):
    from pandera.errors import SchemaErrors

    try:
        schema.validate(frame, lazy=True)
    except SchemaErrors as errors:
        return errors.failure_cases
    raise SystemExit("The benchmark's input always has bad rows.")


def with_polars():
    import pandera.polars as pa
    import polars as pl

    def zscore(data):
        amount = pl.col(data.key)
        sound = amount.filter(amount > 0)
        return data.lazyframe.select(((amount - sound.mean()) / sound.std()).abs() < 3)

    read = pl.read_excel if source.endswith(".xlsx") else pl.read_csv
    frame = read(source, schema_overrides={"created_at": pl.Datetime})
    failures = failures_of(schema_for(pa, zscore, pl.Datetime), frame)
    entries = pl.struct("column", "check", "failure_case").struct.json_encode().str.join(",")
    log = failures.group_by(pl.col("index").cast(pl.UInt32)).agg(dq_error_log=pl.format("[{}]", entries))
    rows = frame.with_row_index()
    good = rows.filter(~pl.col("index").is_in(log["index"].implode())).drop("index")
    for name, part in {"good": good, "bad": rows.join(log, on="index")}.items():
        getattr(part, f"write_{file_format}")(f"{out}/{name}.{file_format}")


def with_pandas():
    import pandas as pd
    import pandera.pandas as pa

    def zscore(amount):
        sound = amount[amount > 0]
        return ((amount - sound.mean()) / sound.std()).abs() < 3

    frame = pd.read_csv(source, engine="pyarrow")
    failures = failures_of(schema_for(pa, zscore, "datetime64[s]"), frame)
    entries = failures[["column", "check", "failure_case"]].to_json(orient="records", lines=True).splitlines()
    log = "[" + pd.Series(entries, index=failures["index"].astype(int)).add(",").groupby(level=0).sum().str[:-1] + "]"
    is_bad = frame.index.isin(log.index)
    for name, part in {"good": frame[~is_bad], "bad": frame[is_bad].assign(dq_error_log=log).reset_index()}.items():
        options = {"compression": "zstd"} if file_format == "parquet" else {}
        getattr(part, f"to_{file_format}")(f"{out}/{name}.{file_format}", index=False, **options)


{"polars": with_polars, "pandas": with_pandas}[backend]()
