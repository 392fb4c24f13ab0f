# The procedure as it should be done. Put in your own steps, named as in data/labels.csv.
# A list runs in order. These blocks nest: optional, one_of, any_order, repeat.
name: My procedure
steps:
  - Fetch the part
  - optional: Wipe the part
  - any_order:
      - Fit the left screw
      - Fit the right screw
  - Put the part away
# Harmless steps, which may happen at any time:
# allow_anywhere: [Drink]
# Steps whose deviations come first in the queue, and always send a notification:
# critical: [Fit the left screw]
