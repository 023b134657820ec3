# Checks the SVR against LIBSVM, and the cleaning recipe on Portuguese posts.
.ci/pip scikit-learn
.ci/ignored lifespan_suite
