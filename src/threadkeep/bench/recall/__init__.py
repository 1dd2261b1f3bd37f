"""Recall on LoCoMo and LongMemEval: does the labelled evidence come back?"""
