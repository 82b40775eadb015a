"""Icons, translations, lessons and bundled data, installed as `visualizer.assets`."""
