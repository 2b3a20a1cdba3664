"""From verdicts to a better model: marking, queues, negatives, rounds and evaluation."""
