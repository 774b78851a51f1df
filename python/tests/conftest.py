import gclpr
import pytest
from helpers import sales


@pytest.fixture(scope="session")  # type: ignore[untyped-decorator, unused-ignore]
def model() -> gclpr.Regressor:
    frame = sales()
    return gclpr.Regressor(geo=("lon", "lat")).fit(frame.drop(columns="price"), frame.price)
