"""Which system a test runs in must not depend on the tests that ran before it."""

from symudrl.evaluation import precision

precision.waive_start()
