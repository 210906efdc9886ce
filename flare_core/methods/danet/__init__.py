"""COVID19-DANet: Ouni and Alhichri, on adapting between sets of chest CT slices with a few labels."""
