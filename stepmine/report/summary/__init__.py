"""The report's first screen: common deviations, and the trend over nights."""
