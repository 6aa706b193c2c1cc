"""Invented priors of about the real size. They decide where ships and bookings go."""

import pandas as pd

from ingestion.ocean.packaged import comtrade_code

# Three-letter code, connectivity (LSCI), logistics (LPI), and exports and imports in $ billion.
COUNTRIES = {
    "US": ("USA", 500, 3.8, 2000, 3200),
    "CN": ("CHN", 1200, 3.7, 3500, 2600),
    "KR": ("KOR", 600, 3.8, 700, 700),
    "SG": ("SGP", 600, 4.3, 500, 450),
    "AE": ("ARE", 300, 4.0, 500, 400),
    "NL": ("NLD", 400, 4.1, 900, 850),
    "DE": ("DEU", 300, 4.1, 1700, 1500),
    "BE": ("BEL", 350, 4.0, 550, 550),
    "ES": ("ESP", 400, 3.9, 400, 500),
}
WORLD_TRADE = 24_000


def trade_billions(exporter: str, importer: str) -> float:
    """A gravity model: a country's exports go to each partner by its share of world imports."""
    return COUNTRIES[exporter][3] * COUNTRIES[importer][4] / WORLD_TRADE


def lane_weight(origin: str, destination: str) -> float:
    """Trade between the ports' countries, more where both are well connected and well run."""
    exporter, importer = origin[:2], destination[:2]
    ease = 1.0
    for country in (exporter, importer):
        ease *= COUNTRIES[country][1] ** 0.25 * COUNTRIES[country][2]
    return trade_billions(exporter, importer) * ease


def lsci() -> pd.DataFrame:
    rows = [(code, "2023Q04", index) for code, index, *_ in COUNTRIES.values()]
    return pd.DataFrame(rows, columns=["economy", "quarter", "lsci"])


def lpi() -> pd.DataFrame:
    rows = [(code, 2022, index) for code, _, index, *_ in COUNTRIES.values()]
    return pd.DataFrame(rows, columns=["Country Code", "Year", "Value"])


def comtrade() -> pd.DataFrame:
    return pd.DataFrame(
        {
            "reporterCode": comtrade_code(importer),
            "partnerCode": comtrade_code(exporter),
            "flowCode": "M",
            "period": "2022",
            "cmdCode": "TOTAL",
            "primaryValue": round(trade_billions(exporter, importer)) * 10**9,
        }
        for exporter in COUNTRIES
        for importer in COUNTRIES
        if exporter != importer
    )
