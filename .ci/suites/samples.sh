# Real files of Twitter, X, Mastodon, Jetstream and Weibo give the counts published with them.
.ci/ignored samples::
