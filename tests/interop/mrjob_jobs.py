"""An mrjob job for test_mrjob.py, which knows nothing of Tusk."""

from mrjob.job import MRJob
from mrjob.step import MRStep


class WordsByCount(MRJob):
    """Lists the words that occur each number of times. Only SORT_VALUES puts them in order."""

    SORT_VALUES = True

    def steps(self):
        return [
            MRStep(mapper=self.split, combiner=self.add, reducer=self.invert),
            MRStep(reducer=self.gather),
        ]

    def split(self, _, line):
        for word in line.split():
            self.increment_counter("Text", "Words")
            yield word, 1

    def add(self, word, counts):
        yield word, sum(counts)

    def invert(self, word, counts):
        yield sum(counts), word

    def gather(self, count, words):
        words = list(words)
        if "poison" in words:
            raise ValueError("cannot digest this word")
        yield count, words


if __name__ == "__main__":
    WordsByCount.run()
