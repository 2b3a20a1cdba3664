"""Where each format keeps its pictures, apart from its keywords, ratings and dates.

No decoder or demuxer is called. So a bad file can crash nothing, and no new library can change a fingerprint.
"""
