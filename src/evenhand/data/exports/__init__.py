"""What people export from Letterboxd, IMDb, Netflix and the like, as one data set.

`files` finds the files and says whose they are, `layouts` declares what their columns mean, `rows`
reads each by its layout, `catalogue` joins their items, and `dataset` puts it all together.
"""

from evenhand.data.exports.dataset import read_exports
from evenhand.data.exports.layouts import NAMES

__all__ = ["NAMES", "read_exports"]
