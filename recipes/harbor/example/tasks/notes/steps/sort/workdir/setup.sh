#!/bin/sh
echo apple >>notes
