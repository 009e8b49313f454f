"""From a study to the numbers of `records.detail`. Nothing here draws, or knows of HTML."""
