"""The benchmark tables that OpenML holds, saved in the form that `tables` reads."""

from pathlib import Path

from sklearn.datasets import fetch_openml

DATA_IDS = {
    "abalone": 183,
    "adult": 1590,
    "anneal": 2,
    "balance_scale": 11,
    "banknote": 1462,
    "breast_cancer_wisconsin": 15,
    "car": 40975,
    "cmc": 23,
    "colic": 27,
    "credit_a": 29,
    "credit_g": 31,
    "dermatology": 35,
    "ecoli": 39,
    "glass": 41,
    "haberman": 43,
    "heart_c": 49,
    "hypothyroid": 57,
    "ionosphere": 59,
    "iris": 61,
    "kr_vs_kp": 3,
    "letter": 6,
    "magic": 1120,
    "mammography": 310,
    "mushroom": 24,
    "nursery": 26,
    "oil_spill": 311,
    "optdigits": 28,
    "page_blocks": 30,
    "pendigits": 32,
    "phoneme": 1489,
    "pima": 37,
    "satimage": 182,
    "segment": 36,
    "sick": 38,
    "sonar": 40,
    "soybean": 42,
    "spambase": 44,
    "splice": 46,
    "tic_tac_toe": 50,
    "vehicle": 54,
    "vote": 56,
    "waveform": 60,
    "wine": 187,
    "wine_white": 40498,
}


def fetch_tables(folder: Path) -> None:
    """Download the tables that are not yet below `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, data_id in DATA_IDS.items():
        if any(folder.rglob(f"{name}.csv.gz")):
            continue
        try:
            X, y = fetch_openml(data_id=data_id, as_frame=True, return_X_y=True)
        except (OSError, ValueError) as error:
            raise SystemExit(f"Cannot fetch {name} ({error}); run again to go on.") from error
        partial = folder / f"{name}.partial"  # An interrupted write must not pass for a table.
        X.assign(target=y).to_csv(partial, index=False, compression="gzip")
        partial.replace(folder / f"{name}.csv.gz")
