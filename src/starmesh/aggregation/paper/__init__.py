"""The algorithms of Jia, Hua, Fan, Wang and Jin (2022), with the repairs in docs/aggregation.md."""
