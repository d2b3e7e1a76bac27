SUBDIRS = src
