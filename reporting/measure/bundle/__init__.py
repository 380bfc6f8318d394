"""Export here, measure on another machine, report here."""
