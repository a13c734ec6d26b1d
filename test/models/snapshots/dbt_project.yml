# Four days of a changing table, under each kind of snapshot. Run as: snapshot --vars '{day: 1}'
name: shop
profile: shop
on-run-end: ["{{ show() }}"]
