"""Tables as files, and the two steps of importing one."""

import io

import openpyxl
from django.core.files.uploadedfile import SimpleUploadedFile


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def preview(client, url, content, **options):
    return client.post(url, {"file": SimpleUploadedFile("table.csv", as_bytes(content)), **options})


def confirm(client, url, page):
    return client.post(url, {"listing": page.context["carried"], "digest": page.context["plan"].digest})
