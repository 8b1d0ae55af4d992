"""A file padded with zero bytes, as some exports and copies are."""

import evenhand as eh


def test_zero_bytes_after_the_last_row_change_nothing(tmp_path):
    path = tmp_path / "ratings.csv"
    path.write_bytes(b"user,item,rating\n1,a,5\n2,b,4\n\0\0\0")
    assert eh.read(path).feedback.value.tolist() == [5, 4]
