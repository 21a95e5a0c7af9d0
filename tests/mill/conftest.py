from store.conftest import records as records
from web.conftest import browser as browser
from web.conftest import host as host
from web.conftest import page as page
from web.conftest import start_unit as start_unit
from web.conftest import visitor as visitor
