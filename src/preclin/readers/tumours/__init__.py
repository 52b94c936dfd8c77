"""What is particular to tumour studies: flanks, calipers, doses, fates and slips."""
