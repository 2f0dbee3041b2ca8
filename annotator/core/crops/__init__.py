"""Crops of single fish: choosing and reading their pictures, and settling the votes on them."""
